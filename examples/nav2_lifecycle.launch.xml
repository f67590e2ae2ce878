<launch>
  <arg name="image" default="/camera/image_raw" description="The camera's topic, without /compressed"/>
  <arg name="config" default="$(find-pkg-share insightsee_ros)/config/default.yaml" description="A parameter file"/>
  <arg name="namespace" default="/" description="The namespace of both nodes"/>
  <arg name="use_sim_time" default="false" description="true: follow /clock. Otherwise as config says"/>

  <node pkg="insightsee_ros" exec="perception_node" name="insightsee" namespace="$(var namespace)" output="screen"
        ros_args="--params-file $(var config)" unless="$(var use_sim_time)">
    <param name="autostart" value="false"/>
    <remap from="image" to="$(var image)"/>
  </node>

  <!-- A <param> cannot be conditional, and a false one would undo the config's use_sim_time. -->
  <node pkg="insightsee_ros" exec="perception_node" name="insightsee" namespace="$(var namespace)" output="screen"
        ros_args="--params-file $(var config)" if="$(var use_sim_time)">
    <param name="autostart" value="false"/>
    <param name="use_sim_time" value="true"/>
    <remap from="image" to="$(var image)"/>
  </node>

  <!-- The node forms no bond, and a manager that waits for one aborts its whole bring-up. So the node has a manager
       of its own, with bonds off, and Nav2's servers keep theirs. -->
  <node pkg="nav2_lifecycle_manager" exec="lifecycle_manager" name="lifecycle_manager_insightsee"
        namespace="$(var namespace)" output="screen">
    <param name="node_names" value="[insightsee]"/>
    <param name="autostart" value="true"/>
    <param name="bond_timeout" value="0.0"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
  </node>
</launch>
